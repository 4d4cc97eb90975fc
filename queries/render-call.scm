; The registry's call of a tool's renderer with exec.arguments and a value.
; anchor: output
((call_expression function: (member_expression) @callee arguments: (arguments (member_expression) @first) @arguments) @site
 (#mentions? @callee "output")
 (#mentions? @callee "render")
 (#first? @first)
 (#mentions? @first "exec")
 (#mentions? @first "arguments")
 (#length? @arguments "2"))
