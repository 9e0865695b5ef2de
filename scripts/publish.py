"""Upload a model to the Hugging Face Hub, with its tokenizer, card and code."""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="DIR", help="the model's folder, or a bundled name")
    add("repo_id", metavar="REPO_ID", help="such as owner/model; it is created if need be")
    add("--private", action="store_true", default=None, help="only you can see the repository")
    add("--dry-run", action="store_true", help="list the files, and upload nothing")


def run(args: argparse.Namespace) -> None:
    from ..core.model_folders import CARD_NAME
    from ..pipelines.loading import load_model
    from ..publishing.metadata import check_card
    from ..publishing.upload import publish, staged

    model = load_model(args.model)
    if args.dry_run:
        with staged(model, args.repo_id) as files:
            check_card(files[0].with_name(CARD_NAME).read_text("utf-8"))
            for file in files:
                print(f"{file.stat().st_size:>13,}  {file.name}")
    else:
        print(publish(model, args.repo_id, private=args.private))
