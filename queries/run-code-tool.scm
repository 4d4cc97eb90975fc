; The call by which the tool registry creates run_code.
; anchor: createRunCodeTool
((call_expression function: (identifier) @callee arguments: (arguments (this))) @site
 (#eq? @callee "createRunCodeTool"))
