; The arguments of a call to mapError from a running tool, or from apply_patch's patchFailure.
; anchor: mapError
((call_expression function: (member_expression property: (property_identifier) @name) arguments: (arguments) @site)
 (#eq? @name "mapError")
 (#length? @site "2")
 (#sees? @site "exec"))

((call_expression function: (member_expression property: (property_identifier) @name) arguments: (arguments) @site)
 (#eq? @name "mapError")
 (#length? @site "2")
 (#not-sees? @site "exec")
 (#in? @site "patchFailure"))
