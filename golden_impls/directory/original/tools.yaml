# Tools for 9d8dev/directory. The person's page follows each call.
version: 1
upstream: http://127.0.0.1:3000
tools:
  search_bookmarks:
    route: GET /?search={phrase}
    description: Find the directory's entries that contain a word or an exact phrase.
    extract: &entries
      entries: {each: div.not-prose.group, name: h2, tagline: p, page: a@href}
    navigate: /?search={phrase}
  list_category:
    route: GET /?category={category}
    description: List the entries of one category.
    input: {type: object, properties: {category: {enum: [development, design, productivity, learning]}}}
    extract: *entries
    navigate: /?category={category}
  get_bookmark:
    route: GET /{slug}
    description: Open one entry. Its slug is its page, without the slash.
    input: {type: object, properties: {slug: {type: string, pattern: '^(?!admin$)[\w-]+$'}}}
    extract: {name: h1, tagline: h1 + p, overview: .prose-gray, website: "a[target=_blank].group@href"}
    navigate: /{slug}
