Register-ArgumentCompleter -Native -CommandName opwright -ScriptBlock {
    param($word, $command, $cursor)
    $before = @($command.CommandElements | Select-Object -Skip 1 |
        Where-Object { $_.Extent.EndOffset -lt $cursor } |
        ForEach-Object { '--after=' + $_.Extent.Text.Trim("'", '"') })
    $kind, $lines = opwright completion powershell "--word=$word" @before 2>$null
    foreach ($line in $lines) {
        $found, $hint = $line -split "`t"
        if (-not $hint) { $hint = $found }
        [Management.Automation.CompletionResult]::new($found, $found, 'ParameterValue', $hint)
    }
    if ($kind -eq 'files') {
        [Management.Automation.CompletionCompleters]::CompleteFilename($word)
    } elseif (-not $lines) {
        # With no result at all, PowerShell would offer files.
        ''
    }
}
