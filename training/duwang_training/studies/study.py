StudyResult = study = None
