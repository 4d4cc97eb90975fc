; The `parameters` member of DefineToolOptions.
; anchor: parameters
((property_signature name: (property_identifier) @name) @site
 (#eq? @name "parameters")
 (#in? @site "DefineToolOptions"))
