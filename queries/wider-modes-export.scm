; The export of WIDER_MODES.
; anchor: WIDER_MODES
((export_statement declaration: (lexical_declaration (variable_declarator name: (identifier) @site)))
 (#eq? @site "WIDER_MODES"))

((export_specifier name: (identifier) @site !alias)
 (#eq? @site "WIDER_MODES"))
