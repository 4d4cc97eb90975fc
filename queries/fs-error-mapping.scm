; The arguments of a call to mapError from a running tool.
; anchor: mapError
((call_expression function: (member_expression property: (property_identifier) @name) arguments: (arguments) @site)
 (#eq? @name "mapError")
 (#length? @site "2")
 (#sees? @site "exec"))
