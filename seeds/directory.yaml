# The directory. Categories, entries, favourites and the word "collaborative" are WindTunnel's facts.
title: Handpicked
curator: {email: curator@example.test, password: Shelf-life-42!}

# Tasks search for Design, filter by Development, and open the first entry under Design.
bookmarks:
  - name: GitHub
    category: Development
    url: https://github.com
    favorite: true
    tagline: Hosting and review for source code
    overview: Keeps Git repositories together with their issues, pull requests and automated checks.
  - name: React
    category: Development
    url: https://react.dev
    favorite: true
    tagline: A JavaScript library for building pages from components
    overview: Describe what a page shows for a given state, and the library keeps the two in step.
  - name: Figma
    category: Design
    url: https://www.figma.com
    favorite: true
    tagline: A collaborative tool for interface design
    overview: Draw screens, link them into a prototype and gather comments, all in the browser.
  - name: Dribbble
    category: Design
    url: https://dribbble.com
    tagline: A gallery where designers show their work
    overview: Browse illustration, lettering and product shots for ideas, or to find someone to hire.
  - name: Notion
    category: Productivity
    url: https://www.notion.so
    favorite: true
    tagline: Notes, wikis and task lists in one workspace
    overview: Pages nest inside pages, and any list can turn into a table, a board or a calendar.
  - name: Coursera
    category: Learning
    url: https://www.coursera.org
    tagline: Online courses from universities and companies
    overview: Follow lectures at your own pace, with graded exercises and a certificate at the end.

reader: robin.ash@example.com

variations:
  names: [Quillo, Brambly, Vexel, Tinkerly, Pondr, Larkspur, Zephyra, Mossbox, Kitely, Orbitra, Fennic, Nimblet]
  qualities: [keyboard-first, offline, playful, minimalist, pixel-exact, self-hosted]
  kinds: [canvas, sketchbook, studio, whiteboard]
