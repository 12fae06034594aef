# Tools for timlrx/tailwind-nextjs-starter-blog, which searches /search.json in the browser.
version: 1
upstream: http://127.0.0.1:3000
tools:
  search_posts:
    route: GET /search.json
    description: Find posts by words in their title, summary or tags, newest first. Without words, list them all.
    input: {type: object, properties: {words: {type: string, default: ""}}}
    result: >-
      {posts: [?has_words([title, summary, tags], {words})].{title: title, date: date, slug: slug}}
  read_post:
    route: GET /blog/{slug:path}
    description: Read a post, by its slug from search_posts.
  read_about:
    route: GET /about
    description: Read the About page, which says who writes this blog.
    extract: {name: main h3, occupation: main h3 + div, employer: main h3 + div + div, about: main .prose}
