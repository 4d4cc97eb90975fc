; Each message that approveEscalation throws because nobody can be asked.
; anchor: throw
((throw_statement (new_expression arguments: (arguments (_) @site)))
 (#first? @site)
 (#in? @site "approveEscalation")
 (#not-in? @site "WIDER_MODES" "rejected" "cancelled"))
