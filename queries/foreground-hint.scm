; The modes that a shell's output renderer hands on, which decide the hint after a denial.
; anchor: escalationModes
((arguments (identifier) @site)
 (#eq? @site "escalationModes")
 (#in? @site "render")
 (#not-sees? @site "exec"))
