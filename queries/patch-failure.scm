; The parameters of apply_patch's patchFailure, and the arguments of each call that has an `exec` to hand it.
; anchor: patchFailure
((function_declaration name: (identifier) @name parameters: (formal_parameters) @site @parameters)
 (#eq? @name "patchFailure")
 (#length? @site "4"))

((call_expression function: (identifier) @name arguments: (arguments) @site @arguments)
 (#eq? @name "patchFailure")
 (#length? @site "4")
 (#sees? @site "exec"))
