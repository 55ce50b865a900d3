; MemSim for one user, without an administrator. windows.py gives the definitions.
; The user's data is in $LOCALAPPDATA\MemSim, which nothing here touches.

Target ${TARGET}
Name MemSim
OutFile "${OUTPUT}"
RequestExecutionLevel user
SetCompressor /SOLID lzma
SetCompressorDictSize 32
ManifestDPIAware true
BrandingText "MemSim ${VERSION}"

!define UNINSTALL_KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\MemSim"
!define TYPE_KEY "Software\Classes\MemSim.Scenario"
!define EXTENSION_KEY "Software\Classes\.${EXTENSION}"

InstallDir "$LOCALAPPDATA\Programs\MemSim"
InstallDirRegKey HKCU "${UNINSTALL_KEY}" InstallLocation

VIProductVersion ${NUMBERS}
VIAddVersionKey ProductName MemSim
VIAddVersionKey ProductVersion ${VERSION}
VIAddVersionKey FileVersion ${VERSION}
VIAddVersionKey FileDescription "MemSim Setup"
VIAddVersionKey LegalCopyright ""

!include FileFunc.nsh
!include LogicLib.nsh
!include MUI2.nsh
!include WinCore.nsh
!include WordFunc.nsh

!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"
!define MUI_PAGE_HEADER_TEXT "Install MemSim ${VERSION}"
!define MUI_PAGE_HEADER_SUBTEXT "${SUMMARY}."
!define MUI_DIRECTORYPAGE_TEXT_TOP "MemSim is installed for you alone, and needs no administrator and no network.$\n$\nAn earlier version is replaced. Your scenarios, models and machines are kept."
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!define MUI_FINISHPAGE_RUN "$INSTDIR\memsim-qt.exe"
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; Windows doesn't let a running program be opened for writing.
!macro WaitUntilClosed FILE
  ${DoWhile} ${FileExists} "$INSTDIR\${FILE}"
    ClearErrors
    FileOpen $0 "$INSTDIR\${FILE}" a
    ${IfNot} ${Errors}
      FileClose $0
      ${Break}
    ${EndIf}
    ${IfNot} ${Cmd} `MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "Close MemSim, then choose Retry." /SD IDCANCEL IDRETRY`
      Abort "MemSim is running, so nothing was changed."
    ${EndIf}
  ${Loop}
!macroend

; Only our own files go, since the folder may hold the user's too.
!macro RemoveFiles
  !insertmacro WaitUntilClosed memsim-qt.exe
  !insertmacro WaitUntilClosed memsim.exe
  RMDir /r "$INSTDIR\_internal"
  Delete "$INSTDIR\memsim-qt.exe"
  Delete "$INSTDIR\memsim.exe"
!macroend

; Takes our folder out of the user's Path, then appends ADDED. A Path too long for NSIS's strings is left alone.
!macro EditPath ADDED
  StrCpy $1 0
  ReadRegStr $0 HKCU Environment Path
  System::Call 'advapi32::RegGetValueW(p ${HKEY_CURRENT_USER}, w "Environment", w "Path", i 0x1000ffff, p 0, p 0, *i 0 r1)'
  StrLen $2 "$INSTDIR"
  IntOp $1 $1 / 2
  IntOp $1 $1 + $2
  IntOp $1 $1 + 4
  ${If} $1 < ${NSIS_MAX_STRLEN}
    ${WordReplace} ";$0;" ";$INSTDIR;" ";" "+" $0
    StrCpy $0 $0 -1
    StrCpy $0 "$0${ADDED}" "" 1
    ${If} $0 == ""
      DeleteRegValue HKCU Environment Path
    ${Else}
      WriteRegExpandStr HKCU Environment Path $0
    ${EndIf}
    SendMessage ${HWND_BROADCAST} ${WM_SETTINGCHANGE} 0 "STR:Environment" /TIMEOUT=1000
  ${EndIf}
!macroend

Section
  ${If} ${FileExists} "$INSTDIR\memsim-qt.exe"
    !insertmacro RemoveFiles
  ${ElseIf} ${FileExists} "$INSTDIR\_internal"
  ${AndIfNot} ${FileExists} "$INSTDIR\_internal\memsim_data"
    MessageBox MB_ICONSTOP "$INSTDIR holds another program. Choose a folder for MemSim alone." /SD IDOK
    Abort "Nothing was changed."
  ${EndIf}
  SetOutPath "$INSTDIR"
  WriteUninstaller "$INSTDIR\Uninstall MemSim.exe"
  File /r "${BUNDLE}\*"
  CreateShortcut /NoWorkingDir "$SMPROGRAMS\MemSim.lnk" "$INSTDIR\memsim-qt.exe" "" "" "" "" "" "${SUMMARY}"

  WriteRegStr HKCU "${EXTENSION_KEY}" "" MemSim.Scenario
  WriteRegStr HKCU "${TYPE_KEY}" "" "MemSim scenario"
  WriteRegStr HKCU "${TYPE_KEY}\DefaultIcon" "" "$INSTDIR\memsim-qt.exe,0"
  WriteRegStr HKCU "${TYPE_KEY}\shell\open\command" "" '"$INSTDIR\memsim-qt.exe" "%1"'
  ${RefreshShellIcons}
  !insertmacro EditPath ";$INSTDIR"

  SectionGetSize 0 $0
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" EstimatedSize $0
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" NoModify 1
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" NoRepair 1
  WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayName MemSim
  WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayVersion ${VERSION}
  WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayIcon "$INSTDIR\memsim-qt.exe"
  WriteRegStr HKCU "${UNINSTALL_KEY}" InstallLocation "$INSTDIR"
  WriteRegStr HKCU "${UNINSTALL_KEY}" UninstallString '"$INSTDIR\Uninstall MemSim.exe"'
  WriteRegStr HKCU "${UNINSTALL_KEY}" QuietUninstallString '"$INSTDIR\Uninstall MemSim.exe" /S'
SectionEnd

Section Uninstall
  !insertmacro RemoveFiles
  Delete "$INSTDIR\Uninstall MemSim.exe"
  RMDir "$INSTDIR"
  Delete "$SMPROGRAMS\MemSim.lnk"
  ReadRegStr $0 HKCU "${EXTENSION_KEY}" ""
  ${If} $0 == MemSim.Scenario
    DeleteRegKey HKCU "${EXTENSION_KEY}"
  ${EndIf}
  DeleteRegKey HKCU "${TYPE_KEY}"
  DeleteRegKey HKCU "${UNINSTALL_KEY}"
  ${RefreshShellIcons}
  !insertmacro EditPath ""
SectionEnd
