; The modes that a shell hands to a job's renderer, which decide the hint after a denial.
; anchor: escalationModes
((call_expression function: (identifier) @callee arguments: (arguments (identifier) @site))
 (#eq? @site "escalationModes")
 (#match? @callee "^(render|process)")
 (#sees? @site "exec"))
