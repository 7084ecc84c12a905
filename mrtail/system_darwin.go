package mrtail

import "os"

func reserve(*os.File, int64, int64) {}
