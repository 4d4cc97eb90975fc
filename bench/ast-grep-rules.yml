# The peer's work: one rule for each site that `locate` finds in the install, as cheap as it can be written.
id: escalation-function
language: javascript
rule: { kind: function_declaration, has: { field: name, regex: '^approveEscalation$' } }
---
id: escalation-guard
language: javascript
rule: { kind: if_statement, has: { field: condition, regex: WIDER_MODES } }
---
id: guard-refusal
language: javascript
rule: { kind: throw_statement, inside: { kind: if_statement, has: { field: condition, regex: WIDER_MODES } } }
---
id: user-refusal
language: javascript
rule: { kind: throw_statement, inside: { kind: switch_case, has: { field: value, regex: rejected } } }
---
id: other-refusal
language: javascript
rule: { kind: throw_statement, regex: 'invalid escalation|requires approval' }
---
id: wider-modes-export
language: javascript
rule: { kind: export_specifier, regex: '^WIDER_MODES$' }
---
id: escalating-tool
language: javascript
rule: { pattern: 'defineTool($OPTIONS)', regex: 'sandbox_permissions|schemaFields' }
---
id: fs-escalation
language: javascript
rule: { pattern: 'await approveEscalation($$$)' }
---
id: render-arguments
language: javascript
rule: { kind: identifier, regex: '^_args$', inside: { kind: formal_parameters, inside: { regex: escalationModes } } }
---
id: foreground-hint
language: javascript
rule: { pattern: '$RENDER(value, escalationModes)' }
---
id: background-hint
language: javascript
rule: { pattern: '$RENDER($READ, $SANDBOX, escalationModes)' }
---
id: fs-error-mapper
language: javascript
rule: { kind: method_definition, has: { field: name, regex: '^mapError$' } }
---
id: fs-error-mapping
language: javascript
rule: { pattern: '$SANDBOX.mapError($ERROR, $POLICY)' }
---
id: fs-hint
language: javascript
rule: { pattern: 'escalationHintMarker($SUBJECT)', inside: { kind: template_substitution } }
---
id: policy-context
language: javascript
rule: { pattern: '$SCOPE.systemPrompt.context($ENTRY)', regex: 'sandbox:policy' }
---
id: workspace-policy-text
language: javascript
rule: { kind: return_statement, inside: { kind: switch_case, has: { field: value, regex: 'workspace-write' } } }
---
id: sdk-schemas
language: javascript
rule: { pattern: 'this.sdkSchemas($CONTEXT.scope)' }
---
id: assemble-dispatch
language: javascript
rule: { pattern: '$CTX.waterfall($$$)', regex: 'system-prompt/assemble' }
---
id: assembled-tools
language: javascript
rule: { kind: variable_declarator, has: { field: name, regex: '^assembly$' } }
---
id: approval-policy
language: javascript
rule: { pattern: 'this.overrideOf($SESSION) ?? this.config.policy' }
---
id: policy-resolver
language: javascript
rule: { kind: method_definition, has: { field: name, regex: '^resolve$' } }
---
id: tool-lookup
language: javascript
rule: { kind: method_definition, regex: '^get\(name, scope\)' }
---
id: render-call
language: javascript
rule: { pattern: '$TOOL.output.render(exec.arguments, $VALUE)' }
---
id: session-events
language: javascript
rule: { kind: method_definition, has: { field: name, regex: '^events$' } }
