pqshake_add_subfolders()
