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
rule: { kind: throw_statement, regex: 'requires approval, but' }
---
id: wider-modes-export
language: javascript
rule: { kind: export_specifier, regex: '^WIDER_MODES$' }
---
id: escalating-tool
language: javascript
rule: { pattern: 'defineTool($OPTIONS)', regex: 'sandbox_permissions|schemaFields' }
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
id: approval-policy
language: javascript
rule: { pattern: 'this.overrideOf($SESSION) ?? this.config.policy' }
---
id: policy-resolver
language: javascript
rule: { kind: method_definition, has: { field: name, regex: '^resolve$' } }
---
id: render-call
language: javascript
rule: { pattern: '$TOOL.output.render(exec.arguments, $VALUE)' }
---
id: escalation-approval
language: javascript
rule: { pattern: 'approveEscalation($REQUEST, $APPROVAL)' }
---
id: hint-modes
language: javascript
rule: { kind: assignment_pattern, has: { field: left, regex: '^escalationModes$' } }
---
id: hint-line
language: javascript
rule: { pattern: 'if (escalationModes.length > 0) $LINES.push(escalationHintMarker($SUBJECT));' }
---
id: render-parameters
language: javascript
rule: { kind: pair, regex: escalationModes, has: { field: key, regex: '^render$' } }
---
id: render-wrapper
language: javascript
rule: { pattern: 'userRender($ARGS, $VALUE)' }
---
id: argument-validator
language: javascript
rule: { kind: variable_declarator, has: { field: name, regex: '^validate$' } }
---
id: argument-validation
language: javascript
rule: { pattern: 'validate(args)' }
---
id: defined-tool
language: javascript
rule: { kind: object, regex: ToolArgsError, has: { kind: method_definition } }
---
id: tool-registry
language: javascript
rule: { kind: variable_declarator, has: { field: name, regex: '^ToolRuntime$' } }
---
id: tool-listing
language: javascript
rule: { kind: method_definition, has: { field: name, regex: '^schemas$' } }
---
id: projection-call
language: javascript
rule: { pattern: 'this.$METHOD($CONTEXT.scope)', regex: Schemas }
---
id: projection-method
language: javascript
rule: { kind: method_definition, has: { field: name, regex: '^(wire|sdk)Schemas$' } }
---
id: projected-definition
language: javascript
rule: { pattern: 'this.schemaOf($DEFINITION, $DETACH)', inside: { stopBy: end, kind: method_definition, regex: '^(wire|sdk)Schemas' } }
---
id: policy-renderer
language: javascript
rule: { kind: function_declaration, has: { field: name, regex: '^renderPolicyContext$' } }
---
id: policy-rendering
language: javascript
rule: { pattern: 'renderPolicyContext($POLICY)' }
---
id: tool-description
language: javascript
rule: { pattern: '$BUILD(backgroundEnabled, escalationModes)' }
---
id: pwsh-description
language: javascript
rule: { kind: function_declaration, has: { field: name, regex: '^pwshDescription$' } }
---
id: escalation-prose
language: javascript
rule: { kind: string, regex: 'escalate immediately' }
---
id: escalation-paragraph
language: javascript
rule: { kind: string, regex: 'Windows sandbox.*`sandbox_permissions`' }
