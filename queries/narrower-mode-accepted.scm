; A return inside the strictly-wider check that lets a narrower mode through.
; anchor: return
((return_statement (identifier) @mode) @site
 (#eq? @mode "effectiveMode")
 (#in? @site "WIDER_MODES")
 (#in? @site "approveEscalation"))
