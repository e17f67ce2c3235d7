"""What the trainer can be asked to do."""

import gc
from pathlib import Path
from typing import Any

import torch
from pydantic import ValidationError

from agent0_models.model.loading import choose_device
from agent0_models.startup_error import StartupError
from agent0_models.training import processes
from agent0_models.training.export import export_model
from agent0_models.training.new_model import create_model
from agent0_models.training.preflight import measure_needs
from agent0_models.training.requests import Export, NewModel, PreflightRequest, Report, StepRequest, describe
from agent0_models.training.step import apply_step, resident


def run_command(message: dict[str, Any], report: Report) -> dict[str, Any]:
    """The card is free afterwards, since the sampler may need it next."""
    try:
        result = _dispatch(message, report)
    except ValidationError as error:
        refusal = f"The trainer cannot use this request: {describe(error)}."
    except torch.OutOfMemoryError:
        refusal = "The GPU ran out of memory; lower the micro-batch size or the token limits, or train a LoRA adapter."
    except StartupError as error:
        refusal = str(error)
    else:
        _free_card()
        return result
    # Only now is the error gone, whose frames held the model and its activations.
    _free_card()
    raise StartupError(refusal)


def _dispatch(message: dict[str, Any], report: Report) -> dict[str, Any]:
    match message["command"]:
        case "device":
            return {"device": choose_device()[0]}
        case "create":
            return create_model(NewModel.model_validate(message["request"]))
        case "export":
            return export_model(Export.model_validate(message["request"]))
        case "preflight":
            # An earlier run's model would count against the free memory.
            resident.forget()
            return {} if processes.rank() else measure_needs(PreflightRequest.model_validate(message["request"]))
        case "step":
            return apply_step(StepRequest.model_validate(message["request"]), Path(message["batch"]), report)
        case other:
            raise StartupError(f"Unknown command '{other}'; use device, create, export, preflight or step.")


def _free_card() -> None:
    if torch.cuda.is_initialized():  # type: ignore[no-untyped-call]
        gc.collect()
        torch.cuda.empty_cache()
