; Session's snapshotEvents method.
; anchor: snapshotEvents
((method_definition name: (property_identifier) @site)
 (#eq? @site "snapshotEvents")
 (#in? @site "Session"))
