; A use of the execution that Preflight keeps.
; anchor: exec
((member_expression object: (this) property: (property_identifier) @name) @site
 (#eq? @name "exec")
 (#in? @site "Preflight"))
