; `escalationModes` where a renderer now expects, or has, `hints`.
; anchor: escalationModes
((call_expression function: (identifier) @callee arguments: (arguments (identifier) @site))
 (#eq? @site "escalationModes")
 (#match? @callee "^(render|process|sandboxNotes)")
 (#not-sees? @site "hints"))

((identifier) @site
 (#eq? @site "escalationModes")
 (#sees? @site "hints"))
