; The parameters of bashDescription.
; anchor: bashDescription
((function_declaration name: (identifier) @name parameters: (formal_parameters) @site)
 (#eq? @name "bashDescription"))
