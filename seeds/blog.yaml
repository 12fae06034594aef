# The blog. Its name, its authors and the two titles that begin "Introducing" are WindTunnel's facts.
title: Next.js Starter Blog
motto: Notes on writing, the web and the weather

# The About page shows the first author.
authors:
  - name: Tails Azimuth
    role: Professor of Atmospheric Science
    employer: Stanford University
    bio: I study how clouds form, and build small tools to share what the instruments say. This blog holds both.
  - name: Sparrow Hawk
    role: Guest writer
    employer: Freelance
    bio: I write about travel and old books.

projects:
  - title: A Search Engine
    text: A tiny index of field notes that fits on a phone and works with no signal.
  - title: The Time Machine
    text: A slider that replays a century of temperature records, one station at a time.

# A body is a list of paragraphs. One that starts with "## " is a heading, and with "$ " is code.
posts:
  - title: Release of Tailwind Nextjs Starter Blog v2.0
    day: 2023-08-05
    tags: [next-js, tailwind, feature]
    summary: The second version sends less script to the reader and checks every post as it builds.
    body:
      - Two years of small patches had left the template harder to read than the posts it served. This version starts again from the layout and keeps only what people used.
      - "## What changed"
      - Pages are now put together on the server, so a reader downloads text and little else. The heading of each post is checked during the build, and a missing date stops it with the name of the file.
      - Search, comments and the newsletter each sit behind one setting. Leave the setting out and the code for that feature never reaches the browser.
      - "## Moving an old blog"
      - Copy your posts and pictures into a fresh checkout, then carry your settings over by hand. Addresses stay the same, so links from elsewhere keep working. Custom components need a look, since those that hold state must now say so.
      - $ npm install && npm run build
      - Build once before you publish and read the warnings. Most of them point at a post whose heading lacks a field, and take a moment to mend. If a page looks wrong afterwards, compare it with the sample posts, which use every feature at least once.
  - title: New features in v1
    day: 2021-08-07
    tags: [next-js, tailwind, guide]
    summary: Theme colours, a table of contents and more than one author.
    body:
      - The first stable version lets you set one accent colour and derives the rest from it.
      - Long posts can list their headings at the top, and a post may name a guest as its author.
  - title: Introducing Multi-part Posts with Nested Routing
    folder: nested-route
    day: 2021-05-02
    tags: [multi-author, next-js, feature]
    guest: true
    summary: Put a series in a folder, and its parts share an address.
    body:
      - A long argument reads better in instalments. Posts that share a folder now share the start of their address, as this one shows.
      - Folders may go as deep as you like. Tags and the list of posts treat every part as a post of its own.
  - title: Introducing Tailwind Nextjs Starter Blog
    day: 2021-01-12
    tags: [next-js, tailwind, guide]
    summary: A template for people who would rather write than configure.
    body:
      - I wanted a blog that loads quickly, shows code and formulas well, and keeps its posts as plain files. This template is what came of it.
      - "## Getting started"
      - Fill in your name, delete the sample posts and start the development server.
      - $ npm run dev
  - title: Deriving the OLS Estimator
    day: 2020-12-21
    tags: [math, ols]
    summary: Least squares in three lines of matrix algebra.
    body:
      - We look for the coefficients that make the sum of squared residuals as small as it can be. Setting its gradient to zero gives the normal equations.
      - $ b = inverse(X'X) X'y
      - The inverse exists as long as no column of X is a combination of the others.
  - title: Images in Next.js
    day: 2020-11-11
    tags: [next-js, guide]
    guest: true
    summary: Pictures that load late and never push the text around.
    body:
      - State the width and height of every picture, and the browser can keep its place while it loads. Those below the fold can wait until the reader scrolls.
  - title: Markdown Guide
    day: 2019-10-11
    tags: [markdown, guide]
    summary: The handful of marks that cover nearly everything.
    body:
      - Hashes make headings, stars make emphasis and a blank line starts a paragraph. A link is its text in square brackets, followed by its address in round ones.
  - title: The Time Machine
    day: 2018-08-15
    tags: [writings, book]
    summary: On rereading H. G. Wells.
    body:
      - I remembered the machine and had forgotten the dinner party. Wells spends his first pages on a room of doubters, and by the time they give in, so have we.
  - title: O Canada
    day: 2017-07-15
    tags: [holiday, canada]
    summary: Ten days of lakes, maples and very large skies.
    body:
      - We drove west with no plan beyond stopping at every lookout. I came home with four hundred photographs, most of them of clouds.
  - title: Sample .md file
    day: 2016-03-08
    tags: [markdown, code]
    summary: The smallest post that the template accepts.
    body:
      - A title, a date and one paragraph are enough. Code is set apart, like this.
      - $ print("Hello, reader")
  - title: Half a Thought on Fog
    day: 2021-01-31
    tags: [unfinished]
    draft: true
    summary: Not ready for readers.
    body:
      - Fog is a cloud that has not left home.

variations:
  names: [Wren Meridian, Orla Zenith, Kestrel Vane, Basil Isobar, Juno Cirrus, Milo Solstice]
  roles: [Lecturer in Oceanography, Curator of Maps, Professor of Glaciology]
  employers: [Eastmere College, Northwick Institute, University of Westby]
  qualities: [Faster, Printable, Offline, Shareable, Annotated, Scheduled]
  things: [Reading Lists, Photo Essays, Footnotes, Archives, Code Samples]
