class ScanError(Exception):
    pass
