; The options of a run_code that has the two fields, and the variable that holds its definition.
; anchor: escalationGuidance
((variable_declarator
   name: (identifier) @definition
   value: (call_expression function: (identifier) @callee arguments: (arguments (object) @site)))
 (#eq? @callee "defineTool")
 (#mentions? @site "escalationGuidance")
 (#mentions? @site "sandbox_permissions" "RUN_CODE_CONTROLS")
 (#sees? @site "ctx"))
