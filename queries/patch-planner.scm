; A planPatch that has no `exec`: its @parameters, and the @arguments of its call and of its call to patchFailure.
; anchor: atch
((function_declaration name: (identifier) @name parameters: (formal_parameters) @site @parameters) @function
 (#eq? @name "planPatch")
 (#not-mentions? @function "exec"))

((call_expression function: (identifier) @name arguments: (arguments) @site @arguments)
 (#eq? @name "planPatch")
 (#not-mentions? @site "exec")
 (#sees? @site "exec"))

((call_expression function: (identifier) @name arguments: (arguments) @site @arguments)
 (#eq? @name "patchFailure")
 (#length? @site "4")
 (#not-sees? @site "exec")
 (#in? @site "planPatch"))
