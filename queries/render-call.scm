; The registry's call of a tool's renderer with exec.arguments itself.
; anchor: render
((call_expression function: (member_expression) @callee arguments: (arguments (member_expression) @first)) @site
 (#mentions? @callee "output")
 (#mentions? @callee "render")
 (#first? @first)
 (#mentions? @first "exec")
 (#mentions? @first "arguments"))
