// Adds the values of the facets $by1 to $by6, of which only the first can be `item`. It keeps the items that have
// one of $tags for each of $filters facets and, if $keys has more than its one blank, one of those keys.
OPTIONAL MATCH (item)-[:TAGGED]->(tag:Tag)
WITH run, item, criterion, part, score, divisor,
     count(CASE WHEN tag.id IN $tags THEN 1 END) AS passed,
     max(CASE WHEN $by1 = 'item' THEN item.key WHEN tag.facet = $by1 THEN tag.value ELSE '' END) AS by1,
     max(CASE WHEN tag.facet = $by2 THEN tag.value ELSE '' END) AS by2,
     max(CASE WHEN tag.facet = $by3 THEN tag.value ELSE '' END) AS by3,
     max(CASE WHEN tag.facet = $by4 THEN tag.value ELSE '' END) AS by4,
     max(CASE WHEN tag.facet = $by5 THEN tag.value ELSE '' END) AS by5,
     max(CASE WHEN tag.facet = $by6 THEN tag.value ELSE '' END) AS by6
WHERE passed = $filters AND (size($keys) = 1 OR item.key IN $keys)
