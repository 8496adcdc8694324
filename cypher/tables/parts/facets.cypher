// Adds the values of the facets $by1 to $by6, of which only the first can be `item`. It keeps the items that have
// one of $tags for each of $filters facets and, if $keys has more than its one blank, one of those keys.
// An item's rows are set aside meanwhile, so that its tags are read once.
WITH item, collect({run: run, criterion: criterion, part: part, score: score, divisor: divisor}) AS aside
OPTIONAL MATCH (item)-[:TAGGED]->(tag:Tag)
WITH item, aside,
     count(CASE WHEN tag.id IN $tags THEN 1 END) AS passed,
     max(CASE WHEN $by1 = 'item' THEN item.key WHEN tag.facet = $by1 THEN tag.value ELSE '' END) AS by1,
     max(CASE WHEN tag.facet = $by2 THEN tag.value ELSE '' END) AS by2,
     max(CASE WHEN tag.facet = $by3 THEN tag.value ELSE '' END) AS by3,
     max(CASE WHEN tag.facet = $by4 THEN tag.value ELSE '' END) AS by4,
     max(CASE WHEN tag.facet = $by5 THEN tag.value ELSE '' END) AS by5,
     max(CASE WHEN tag.facet = $by6 THEN tag.value ELSE '' END) AS by6
WHERE passed = $filters AND (size($keys) = 1 OR item.key IN $keys)
UNWIND aside AS kept
WITH item, by1, by2, by3, by4, by5, by6,
     kept.run AS run, kept.criterion AS criterion, kept.part AS part, kept.score AS score, kept.divisor AS divisor
