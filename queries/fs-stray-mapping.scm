; A call to mapError that cannot be handed `exec` as its third argument.
; anchor: mapError
((call_expression function: (member_expression property: (property_identifier) @name)) @site
 (#eq? @name "mapError")
 (#not-sees? @site "exec")
 (#not-in? @site "patchFailure"))

((call_expression function: (member_expression property: (property_identifier) @name) arguments: (arguments) @arguments) @site
 (#eq? @name "mapError")
 (#not-length? @arguments "2"))
