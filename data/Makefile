# Builds the corpus of a bundled rewriter, trains it, fits its judge and puts it in pretrained/.
#
#     make -C data general DATA=FOLDER
#     make -C data general-large DATA=FOLDER
#
# README.md says what FOLDER holds. A stopped run starts again at the step that it was in.

BIN ?= ../.venv/bin
RUNS ?= ../runs/general
# `general` starts from the weights of release 2, which learnt from all of general/.
RELEASE := 254a948
SETTINGS := reference_share=0.3 half_done_share=0.2 copied_share=0.1
TRAIN := $(BIN)/restyle train --compact --overwrite
AGAIN := --set $(SETTINGS) shared_adapters=true evaluations=1

.PHONY: general general-large
.SECONDARY:

general general-large: %: $(RUNS)/%.done
	$(BIN)/python bundle.py $(RUNS)/$* $(LOGS_$*:%=$(RUNS)/%) --name $*

LOGS_general := round-1 round-2 round-3 round-4 round-5 round-6 round-7
LOGS_general-large := large large-4 large-6 large-7

$(RUNS)/round-%.jsonl:
	mkdir -p $(RUNS)
	$(BIN)/python general_corpus.py $(DATA) $@ --round $*

$(RUNS)/round-0.done:
	mkdir -p $(RUNS)/round-0
	git -C .. archive $(RELEASE):pretrained/general | tar -x -C $(RUNS)/round-0
	touch $@

# Each round goes on from the one before.
ROUND_1 := --max-minutes 25 $(AGAIN) learning_rate=0.0005 spare_words=3000
ROUND_2 := --seed 2 $(AGAIN) learning_rate=0.0004
ROUND_3 := --seed 3 $(AGAIN) learning_rate=0.0004
ROUND_4 := --seed 4 $(AGAIN) learning_rate=0.0003
ROUND_5 := --seed 5 $(AGAIN) learning_rate=1e-9 min_steps=100
ROUND_6 := --seed 6 $(AGAIN) learning_rate=0.0004
ROUND_7 := --seed 7 $(AGAIN) learning_rate=0.0002

.SECONDEXPANSION:
$(LOGS_general:%=$(RUNS)/%.done): $(RUNS)/round-%.done: \
		$(RUNS)/round-$$(shell expr $$* - 1).done $(RUNS)/round-%.jsonl
	$(TRAIN) --from $(<:.done=) --pairs $(@:.done=.jsonl) --output $(@:.done=) $(ROUND_$*)
	touch $@

$(RUNS)/general.done: $(RUNS)/round-7.done
	$(BIN)/python general_judge.py $(DATA) $(<:.done=) $(@:.done=)
	touch $@

$(RUNS)/large.done:
	mkdir -p $(RUNS)
	$(BIN)/python general_corpus.py $(DATA) $(@:.done=.jsonl) --at-once
	$(TRAIN) --arch rewriter --backbone facebook/bart-large-cnn --pairs $(@:.done=.jsonl) \
		--output $(@:.done=) --max-minutes 88 --target-styles civil formal informal negative positive \
		--set $(SETTINGS) batch_size=24 evaluations=2 learning_rate=0.0005 spare_words=3000
	touch $@

# It goes on with three of `general`'s rounds. In the last, only its check learns.
BEFORE_4 := large
BEFORE_6 := large-4
BEFORE_7 := large-6
LARGE_4 := $(ROUND_4)
LARGE_6 := $(ROUND_6)
LARGE_7 := --seed 7 $(AGAIN) learning_rate=0

$(addprefix $(RUNS)/large-,4.done 6.done 7.done): $(RUNS)/large-%.done: \
		$(RUNS)/$$(BEFORE_$$*).done $(RUNS)/round-%.jsonl
	$(TRAIN) --from $(<:.done=) --pairs $(word 2,$^) --output $(@:.done=) $(LARGE_$*) batch_size=24
	touch $@

$(RUNS)/general-large.done: $(RUNS)/large-7.done
	$(BIN)/python general_judge.py $(DATA) $(<:.done=) $(@:.done=)
	touch $@
