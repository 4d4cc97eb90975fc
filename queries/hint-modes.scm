; `escalationModes` as a shell's renderers take it (@parameter) and hand it to one another (@argument).
; anchor: escalationModes
((function_declaration
   name: (identifier) @name
   parameters: (formal_parameters (required_parameter pattern: (identifier) @modes) @site @parameter))
 (#eq? @modes "escalationModes")
 (#match? @name "^(render|process|sandboxNotes)"))

((call_expression function: (identifier) @name arguments: (arguments (identifier) @site @argument))
 (#eq? @site "escalationModes")
 (#match? @name "^(render|process|sandboxNotes)")
 (#sees? @site "escalationModes")
 (#not-in? @site "execHostBashRunners" "environmentBashRunners"))
