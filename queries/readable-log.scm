; A way to read a session's whole log that upstream has not deprecated.
; anchor: vents
((method_definition name: (property_identifier) @site) @method
 (#eq? @site "events")
 (#match? @method "^get\\b")
 (#in? @site "Session"))

((class_body (method_definition name: (property_identifier) @site)) @class
 (#eq? @site "snapshotEvents")
 (#not-match? @class "@deprecated")
 (#in? @site "Session"))
