def feet_to_metres(value):
    return value * 0.3048


def inches_to_cm(value):
    return value * 2.45
