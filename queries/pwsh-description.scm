; The parameters of pwshDescription.
; anchor: pwshDescription
((function_declaration name: (identifier) @name parameters: (formal_parameters) @site)
 (#eq? @name "pwshDescription"))
