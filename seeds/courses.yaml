# The school. Its name, account, course, chapters and lesson titles are WindTunnel's facts.
school: Phase One School

# Throwaway accounts for a demo. The newcomer has none until a task signs up.
admin: {name: School Admin, email: admin@webmcp-eval.com, password: "WebmcpEvalAdmin!234"}
newcomer: {name: Robin Vale, email: robin.vale@example.com, passphrase: paper-lantern-42}

# Tasks use the first course, and search for its first tag.
courses:
  - name: Evaluation Foundations
    description: A deterministic public course for checking that a new school works.
    about: >-
      Start with no background, and finish able to plan a small test, run it and say what it showed.
      Each lesson takes a few minutes.
    tags: [evaluation, webmcp]
    chapters:
      - title: Foundations
        lessons:
          - title: What Evaluation Means
            text: |
              To evaluate a system is to compare what it does with what you said it should do.

              Write the second part down first. A standard chosen after the fact will fit any result.
          - title: Setting Up Your First Test
            text: |
              Pick one task, one starting state and one check. Run it by hand before you automate it.

              Then break the system on purpose. A check that still passes is not checking anything.
      - title: Applied Practice
        lessons:
          - title: Reading the Results
            text: |
              Read the failures one at a time before you look at any average.

              Sort them by cause: the system, the task, or the check. Only the first kind is a finding.
          - title: Iterating on Findings
            text: |
              Change one thing, run everything again, and keep the earlier figures beside the new ones.

              Stop when a change no longer moves the result by more than two identical runs differ.

# A task asks for a course on this one's first tag. Only some other seeds offer it.
maybe_offered:
  name: Machine Learning Basics
  description: How a program gets better from examples.
  about: A gentle tour with no mathematics beyond averages.
  tags: [machine learning]
  chapters:
    - title: From Data to Model
      lessons:
        - {title: Fitting a Line, text: "Draw a line through some points, measure the misses, and nudge it."}

# What the authoring tasks write.
to_write:
  course: Writing Clear Bug Reports
  description: Say what happened so that someone else can see it too.
  chapter: The Essentials
  lesson: Steps to Reproduce
  text: Number each step and start from a clean state.

topics:
  - title: Prices
    text: Every course is free, and stays open to you for as long as you are enrolled.
    keywords: cost pay price fee subscription refund
  - title: Accounts and enrolling
    text: Anyone can see a course's outline. To read its lessons, sign up with an email address and enrol.
    keywords: register join enroll account login password start
  - title: Progress
    text: >-
      Mark each lesson complete as you go, at your own pace. There are no deadlines, exams or certificates.
      Leaving a course erases your progress in it.
    keywords: certificate diploma resume continue unenroll quit leave
  - title: Writing courses
    text: Only an admin can write, edit or delete courses. An account that you make yourself is a student's.
    keywords: create author teach teacher instructor publish role permission

# What other seeds draw from.
variations:
  schools: [Northlight Academy, Copper Kettle College, Open Field School, Lantern Street Institute]
  subjects: [Benchmarking, Usability, Reliability, Accessibility, Forecasting]
  levels: [Primer, Workshop, from Scratch, in a Week]
  manners: [brisk, patient, hands-on, plain-spoken, compact]
  audiences: [busy engineers, curious beginners, small teams, product managers, weekend tinkerers]
  chapters: [Groundwork, Tools of the Trade, Fieldwork, Common Traps, Going Further, Case Studies]
  lessons:
    Asking a Sharp Question: If no result could surprise you, ask something else.
    Choosing a Baseline: A figure means little until it stands beside the simplest rival.
    Keeping a Lab Notebook: Write down what you ran before you know how it went.
    Sampling Without Bias: Let chance choose the cases, since you would choose the easy ones.
    Spotting Noise: Run the same thing twice. The gap is the least difference worth reporting.
    Drawing One Good Chart: Decide what the reader should compare, and put those things side by side.
    Talking to Users: Ask what they did last time, not what they would do.
    Automating the Dull Parts: Script a step the third time that you do it.
    Writing It Up: Lead with the answer, then say how sure you are.
    Knowing When to Stop: Agree on good enough before you begin.
    Reviewing a Colleague: Try to reach their result from their notes alone.
    Handling Outliers: Find out why a point is odd before you drop it.
  first_names: [Noor, Mateo, Sanna, Kwame, Yuki, Petra]
  last_names: [Adeyemi, Kowalski, Ferreira, Nakamura, Dufresne, Sandoval]

# --scale adds archived courses on these subjects.
archive: [Pottery, Bookbinding, Astronomy, Calligraphy, Beekeeping, Cartography]
