; The modes that a shell's output renderer hands on, which decide the hint after a denial.
; anchor: escalationModes
((call_expression function: (identifier) @callee arguments: (arguments (identifier) @site))
 (#eq? @site "escalationModes")
 (#match? @callee "^(render|process)")
 (#in? @site "render")
 (#not-sees? @site "exec"))
