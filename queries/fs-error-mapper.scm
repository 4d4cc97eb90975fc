; The parameters of FsSandboxController.mapError and its overloads, if there are two.
; anchor: mapError
((method_definition name: (property_identifier) @name parameters: (formal_parameters) @site)
 (#eq? @name "mapError")
 (#length? @site "2")
 (#in? @site "FsSandboxController"))

((method_signature name: (property_identifier) @name parameters: (formal_parameters) @site)
 (#eq? @name "mapError")
 (#length? @site "2")
 (#in? @site "FsSandboxController"))
