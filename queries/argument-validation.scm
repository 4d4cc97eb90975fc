; Each validation of `args` in defineTool: @execution before a call runs, @presenter elsewhere.
; anchor: validate
((call_expression function: (identifier) @callee arguments: (arguments (identifier) @argument)) @site @execution
 (#eq? @callee "validate")
 (#eq? @argument "args")
 (#in? @site "defineTool")
 (#sees? @site "exec"))

((call_expression function: (identifier) @callee arguments: (arguments (identifier) @argument)) @site @presenter
 (#eq? @callee "validate")
 (#eq? @argument "args")
 (#in? @site "defineTool")
 (#not-sees? @site "exec"))
