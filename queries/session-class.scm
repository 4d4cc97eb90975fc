; The name of the class Session.
; anchor: Session
((class_declaration name: (type_identifier) @site)
 (#eq? @site "Session"))

((variable_declarator name: (identifier) @site value: (class))
 (#eq? @site "Session"))
