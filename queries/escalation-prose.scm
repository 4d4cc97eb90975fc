; A string that teaches escalation.
; anchor: scalat
((string) @site
 (#match? @site "[Ee]scalat(e|ing) "))
