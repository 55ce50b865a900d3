; MemSim for one user, without an administrator. windows.py gives the definitions.
; The user's data is in $LOCALAPPDATA\MemSim, which nothing here touches.

Target ${TARGET}
Name MemSim
OutFile "${OUTPUT}"
RequestExecutionLevel user
SetCompressor /SOLID lzma
SetCompressorDictSize 32
AllowSkipFiles off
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
  ${DoWhile} ${FileExists} "${FILE}"
    ClearErrors
    FileOpen $0 "${FILE}" a
    ${IfNot} ${Errors}
      FileClose $0
      ${Break}
    ${EndIf}
    ${IfNot} ${Cmd} `MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "Close MemSim, then choose Retry." /SD IDCANCEL IDRETRY`
      Abort "MemSim is running, so nothing was changed."
    ${EndIf}
  ${Loop}
!macroend

; Only our own files go, since the folder may hold the user's too. Many programs have an _internal.
!macro RemoveFiles FOLDER
  ${If} ${FileExists} "${FOLDER}\memsim-qt.exe"
  ${OrIf} ${FileExists} "${FOLDER}\_internal\memsim_data"
    !insertmacro WaitUntilClosed "${FOLDER}\memsim-qt.exe"
    !insertmacro WaitUntilClosed "${FOLDER}\memsim.exe"
    RMDir /r "${FOLDER}\_internal"
    Delete "${FOLDER}\memsim-qt.exe"
    Delete "${FOLDER}\memsim.exe"
  ${EndIf}
!macroend

; $0 is the user's Path, and $1 is the same without FOLDER. $2 is 1 unless it is too long for NSIS's strings.
!macro ReadPath FOLDER
  ReadRegStr $0 HKCU Environment Path
  ${WordReplace} ";$0;" ";${FOLDER};" ";" "+" $1
  StrCpy $1 $1 -1 1
  System::Call 'advapi32::RegGetValueW(p ${HKEY_CURRENT_USER}, w "Environment", w "Path", i 0x1000ffff, p 0, p 0, *i 0 r2)'
  StrLen $3 "${FOLDER}"
  IntOp $2 $2 / 2
  IntOp $2 $2 + $3
  IntOp $2 $2 + 4
  ${If} $2 < ${NSIS_MAX_STRLEN}
    StrCpy $2 1
  ${EndIf}
!macroend

!macro WritePath TEXT
  ${If} "${TEXT}" == ""
    DeleteRegValue HKCU Environment Path
  ${Else}
    WriteRegExpandStr HKCU Environment Path "${TEXT}"
  ${EndIf}
  SendMessage ${HWND_BROADCAST} ${WM_SETTINGCHANGE} 0 "STR:Environment" /TIMEOUT=1000
!macroend

; A folder that the user had put on the Path stays there.
!macro Leave FOLDER
  !insertmacro RemoveFiles "${FOLDER}"
  Delete "${FOLDER}\Uninstall MemSim.exe"
  RMDir "${FOLDER}"
  !insertmacro ReadPath "${FOLDER}"
  ReadRegDWORD $3 HKCU "${UNINSTALL_KEY}" AddedToPath
  DeleteRegValue HKCU "${UNINSTALL_KEY}" AddedToPath
  ${If} $2 = 1
  ${AndIf} $3 = 1
    !insertmacro WritePath $1
  ${EndIf}
!macroend

!macro Refuse REASON
  MessageBox MB_ICONSTOP "${REASON}" /SD IDOK
  Abort "Nothing was changed."
!macroend

Section
  ${If} ${FileExists} "$INSTDIR\_internal"
  ${AndIfNot} ${FileExists} "$INSTDIR\_internal\memsim_data"
  ${AndIfNot} ${FileExists} "$INSTDIR\memsim-qt.exe"
    !insertmacro Refuse "$INSTDIR holds another program. Run Setup again, and choose a folder for MemSim alone."
  ${EndIf}
  CreateDirectory "$INSTDIR"
  ClearErrors
  GetTempFileName $0 "$INSTDIR"
  ${If} ${Errors}
    !insertmacro Refuse "Setup can't write to $INSTDIR. Run it again, and choose a folder of your own."
  ${EndIf}
  Delete $0

  ReadRegStr $R0 HKCU "${UNINSTALL_KEY}" InstallLocation
  ${If} $R0 != ""
  ${AndIf} $R0 != $INSTDIR
    !insertmacro Leave $R0
  ${EndIf}
  !insertmacro RemoveFiles $INSTDIR
  SetOutPath "$INSTDIR"
  WriteUninstaller "$INSTDIR\Uninstall MemSim.exe"
  File /r "${BUNDLE}\*"
  CreateShortcut /NoWorkingDir "$SMPROGRAMS\MemSim.lnk" "$INSTDIR\memsim-qt.exe" "" "" "" "" "" "${SUMMARY}"

  WriteRegStr HKCU "${EXTENSION_KEY}" "" MemSim.Scenario
  WriteRegStr HKCU "${TYPE_KEY}" "" "MemSim scenario"
  WriteRegStr HKCU "${TYPE_KEY}\DefaultIcon" "" "$INSTDIR\memsim-qt.exe,0"
  WriteRegStr HKCU "${TYPE_KEY}\shell\open\command" "" '"$INSTDIR\memsim-qt.exe" "%1"'
  ${RefreshShellIcons}
  !insertmacro ReadPath $INSTDIR
  ${If} $2 = 1
  ${AndIf} $1 == $0
    !insertmacro WritePath "$0;$INSTDIR"
    WriteRegDWORD HKCU "${UNINSTALL_KEY}" AddedToPath 1
  ${EndIf}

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
  !insertmacro Leave $INSTDIR
  Delete "$SMPROGRAMS\MemSim.lnk"
  ReadRegStr $0 HKCU "${EXTENSION_KEY}" ""
  ${If} $0 == MemSim.Scenario
    DeleteRegKey HKCU "${EXTENSION_KEY}"
  ${EndIf}
  DeleteRegKey HKCU "${TYPE_KEY}"
  DeleteRegKey HKCU "${UNINSTALL_KEY}"
  ${RefreshShellIcons}
SectionEnd
