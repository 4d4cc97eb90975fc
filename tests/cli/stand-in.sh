# Gives a checkout of 0.1.1-rc.2 in ./next what is known to differ in 0.1.2-alpha.1.
cd next

mv packages/core/tools/src/code-mode.ts packages/core/tools/src/ptc.ts
sed -i.old 's/code-mode\.ts/ptc.ts/' packages/core/tools/src/*.ts
rm packages/core/tools/src/*.old

cat > packages/client/ui-tool/src/escalation-fields.ts <<'CODE'
export function validEscalationFields(args: Record<string, unknown>): boolean {
  return (args.sandbox_permissions === undefined) === (args.justification === undefined)
}
CODE

for package in packages/*/*/; do
  built=../builds/pypi-0.1.2a3/node_modules/@deepseek-ai/dsh-$(basename "$package")
  if [ -f "$built/README.md" ]; then cp "$built"/README* "$package"; fi
done

# Scenarios are filed by profile, and each declares itself in a manifest.
mkdir -p snapshots/acp
mv examples/acp-agent/tests/snapshots snapshots/session
mv examples/headless-agent/tests/subagent-inheritance-snapshots snapshots/sdk
mv apps/web/tests/snapshots snapshots/web
mv snapshots/session/*escalation-* snapshots/session/cancel* snapshots/acp
rm -r examples/acp-agent/tests/acp.snapshot.ts snapshots/session/*/input.json snapshots/session/*/stdout.expected*
for scenario in snapshots/*/*/; do
  printf 'version: 1\nscenario: %s\nheader:\n' "$(basename "$scenario")" > "$scenario/snapshot.yml"
done
for scenario in acp/escalation-approved session/partial-landlock-child-failure session/session-sandbox-root; do
  printf '  class: %s\n  pin: true\n' "${scenario#*/}" >> "snapshots/$scenario/snapshot.yml"
  printf '  %sSource: session/text-turn\n' systemPrompt toolSchemas >> "snapshots/$scenario/snapshot.yml"
done
printf 'replay:\n  override: true\npermission: workspace-write\nworkspace:\n  final: true\n' >> snapshots/session/session-sandbox-root/snapshot.yml
