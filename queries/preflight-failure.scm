; The arguments of a call to patchFailure from a method of apply_patch's Preflight.
; anchor: patchFailure
((call_expression function: (identifier) @name arguments: (arguments) @site)
 (#eq? @name "patchFailure")
 (#length? @site "4")
 (#not-sees? @site "exec")
 (#in? @site "Preflight"))
