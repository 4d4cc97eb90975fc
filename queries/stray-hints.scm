; `hints` handed to a renderer, or printed, by a function that does not take them.
; anchor: hints
((call_expression function: (identifier) @callee arguments: (arguments (identifier) @site))
 (#eq? @site "hints")
 (#not-sees? @site "hints")
 (#match? @callee "^(render|process|sandboxNotes)"))

((call_expression function: (member_expression) @callee arguments: (arguments (spread_element (identifier) @site)))
 (#eq? @site "hints")
 (#not-sees? @site "hints")
 (#sees? @site "escalationModes"))
