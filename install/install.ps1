# Installs mini-agentic for this user, or upgrades it.
#
#   .\install.ps1 RELEASE_URL [PROGRAM]
#
# PROGRAM is mini-agentic (the default) or mini-agentic-cloud. It goes to
# MINIAGENTIC_BIN, by default %LOCALAPPDATA%\Programs\mini-agentic.
param(
    [string]$release='',
    [string]$program='mini-agentic'
)

# A block of its own keeps these settings out of a shell that runs `irm ... | iex`.
& {
    $ErrorActionPreference = 'Stop'
    $ProgressPreference = 'SilentlyContinue'
    if (-not $release) { throw "Give the release's address: .\install.ps1 URL" }

    $bin = if ($env:MINIAGENTIC_BIN) { $env:MINIAGENTIC_BIN } else { Join-Path $env:LOCALAPPDATA 'Programs\mini-agentic' }
    $arch = if ($env:PROCESSOR_ARCHITECTURE -eq 'ARM64') { 'arm64' } else { 'amd64' }
    $archive = "${program}_windows_$arch.zip"
    $work = Join-Path $bin ".install.$PID"
    New-Item -ItemType Directory -Force -Path $work | Out-Null
    try {
        foreach ($name in 'checksums.txt', $archive) {
            Invoke-WebRequest -UseBasicParsing -Uri "$($release.TrimEnd('/'))/$name" -OutFile (Join-Path $work $name)
        }
        $sum = (Get-FileHash -Algorithm SHA256 -LiteralPath (Join-Path $work $archive)).Hash
        if ((Get-Content -LiteralPath (Join-Path $work 'checksums.txt')) -notcontains "$sum  $archive") {
            throw "$archive does not match its checksum, so nothing was installed"
        }
        Expand-Archive -LiteralPath (Join-Path $work $archive) -DestinationPath $work
        $installed = Join-Path $bin "$program.exe"
        Move-Item -Force -LiteralPath (Join-Path $work "$program.exe") -Destination $installed
        if ($program -eq 'mini-agentic') {
            Copy-Item -Force -LiteralPath $installed -Destination (Join-Path $bin 'miniagentic.exe')
        }
    } finally {
        Remove-Item -Recurse -Force -LiteralPath $work
    }

    Write-Output "Installed $installed"
    if (($env:PATH -split [IO.Path]::PathSeparator) -notcontains $bin) {
        Write-Output 'That folder is not on your PATH. Add it under "Edit environment variables for your account".'
    }
}
