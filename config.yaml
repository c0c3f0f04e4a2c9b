# Every setting, with its default. Change one here, or with: --config KEY=VALUE …
# On the command line a list is written KEY=a,b,c.

results: results  # The output folder.
cache: cache  # Results for each picture, kept between runs. Safe to delete.
downloads: downloads  # Data fetched from Kaggle and Hugging Face. Spy-C's takes 11 GB.
recipe: null  # best or editorial. Unset: best.
shards: 2  # The pictures are divided among this many jobs.

# --- Where Is Spy-C? ---
spyc_data: null  # A folder or a zip with the tables and the pictures. Unset: the official data.
spyc_truth: null  # Answers (id,agent,x,y). Only the scoring rules read them.
spyc_cast: null  # A cast file to use in place of the five agents.
every: 1  # Look at every Nth picture only. Such a trial never writes submission.csv.

# --- locate ---
pictures: null  # A folder or a zip of pictures to search, with any sprites (example pictures).
cast: null  # A noun such as 'a person', or a cast file: see docs/own-cast.md. Unset: the five agents.
sightings: 3  # How many for each picture and character, or all for every confident one.
threshold: 0.5  # The lowest confidence at which a sighting is counted.

# --- The search ---
# owlv2-clip, owlvit-siglip, which is several times faster, or owlvit-siglip2.
models: null  # Unset: owlv2-clip for Spy-C, as published, and owlvit-siglip for locate and find.
detector: null  # Another OWLv2 or OWL-ViT model: a Hugging Face name or a folder.
classifier: null  # Another CLIP or SigLIP model.
# The scout is the small detector that Spy-C's best recipe trains on your scenes.
backbone: microsoft/resnet-18  # The feature extractor of the scout and of sprite templates.
teaching_scenes: 80  # The scout is taught on up to this many first scenes, in a trial too.
device: auto  # An NVIDIA GPU if this machine has one. Or: cpu, cuda.
precision: auto  # int8, or fp16 on a GPU, where it matches fp32. Or name one of them.
boxes: 40  # Spy-C only: how many of the detector's boxes are classified in each picture.
prompt: a cartoon drawing of {}  # Spy-C only: the classifier's sentence. {} is a character.
distractors:  # For recipe=editorial: what else a crop may show.
  - a person
  - a child
  - a man wearing a hat
  - a woman
  - a firefighter
  - a construction worker
  - a crowd of people
  - a cow
  - a dog
  - a cat
  - a horse
  - a pig
  - a chicken
  - a barrel
  - a tree
  - a building
  - a vehicle

# --- The layout of spyc_data. Unset values are inferred, and the run prints its guesses. ---
# Files and folders, by their path inside the data:
spyc_train: null
spyc_test: null
spyc_labels: null  # Only where the labels are not in the training table.
spyc_sample: null  # The sample submission.
spyc_pictures: null  # The folder with the test missions' pictures.
spyc_sprites: null  # The folder with the off-duty sprites.
# Columns:
spyc_id_column: null
spyc_label_column: null
spyc_picture_column: null  # A column of the test table that names each mission's picture.
spyc_points: null  # Coordinate columns, two by two: [x1, y1, x2, y2]. [] for none.
spyc_meeting_point: null  # The pair that lies on a spiral: [x, y].
spyc_categorical: null  # Columns that hold categories, besides those of text.
spyc_ignore: []  # Columns to leave out.
spyc_sample_columns: null  # The sample submission's columns for [id, agent, x, y].

# --- Creatures of the Static ---
creatures_data: null  # A folder or a zip with the tables and the images, or a Kaggle handle.
creatures_truth: null  # Answers (id,label). Only the scoring rules read them.
creatures_shards: 2  # Jobs to share the images among. Each costs a second or two to start.
# The layout of creatures_data. Unset values are inferred, and the run prints its guesses.
creatures_train: null  # The table of training labels.
creatures_test: null  # The table of test ids.
creatures_sample: null  # The sample submission.
creatures_train_images: null  # A folder.
creatures_test_images: null
creatures_id_column: null
creatures_label_column: null

# --- Reports and the check by eye ---
spyc_report_cv: true  # Whether a report compares models, which takes a minute or two.
creatures_report_cv: true
spyc_verdicts: null  # The file exported by spyc_review's page. Unset: results/spyc/verdicts.csv.
locate_verdicts: null  # The same for locate_review. Unset: results/locate/verdicts.csv.

# --- The demo ---
demo_scenes: 12  # The number of generated Spy-C scenes.
demo_creatures: 500  # The number of generated test images of Creatures.
