; A call to patchFailure that is not handed `exec`.
; anchor: patchFailure
((call_expression function: (identifier) @name arguments: (arguments) @arguments) @site
 (#eq? @name "patchFailure")
 (#not-mentions? @arguments "exec"))
