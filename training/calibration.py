def calibrate_gate(model, dev):
    return model.config.evidence_by_target
