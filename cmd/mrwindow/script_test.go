package main

import (
	"testing"

	"mrtools/internal/clitest"
)

func TestScripts(t *testing.T) { clitest.Scripts(t) }
